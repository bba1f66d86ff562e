"""Bills published in OpenAI's cookbook, and in the tests of hmarr/openai-chat-tokens (MIT)."""

import pytest

import tokviz
from tests.analysis.prompts.support import assistant, result, user
from tests.support import load

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}


def system(text, **fields):
    return {"role": "system", "content": text, **fields}


def fields(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def function(name, description=None, parameters=None):
    return {"name": name, "description": description, "parameters": parameters or fields()}


def returned(name, text):
    return {"role": "function", "name": name, "content": text}


def called(arguments):
    return assistant("", function_call={"name": "do_stuff", "arguments": arguments})


def about(schema, description):
    return schema | {"description": description}


def either(*choices):
    return [function("do_stuff", None, fields(foo={"anyOf": list(choices)}))]


def bing_bong(**properties):
    return [function("bing_bong", "Do a bing bong", fields(**properties))]


HELLO, HI = [user("hello")], [system("Hello"), user("Hi there")]
TWO_SYSTEM = [system("Hello:"), *HI]
FOO, STUFF = [function("foo")], [function("do_stuff")]
MORE_STUFF = [*STUFF, function("do_other_stuff")]
YES_NO = TEXT | {"enum": ["Yes", "No"]}
UNITS = TEXT | {"enum": ["grams", "ml", "cups", "pieces", "teaspoons"]}
TEXTS = {"type": "array", "items": TEXT}
RECIPE = fields(
    ["ingredients", "instructions", "time_to_cook"],
    ingredients={
        "type": "array",
        "items": fields(["name", "unit", "amount"], name=TEXT, unit=UNITS, amount=NUMBER),
    },
    instructions=about(TEXTS, "Steps to prepare the recipe (no numbering)"),
    time_to_cook=about(NUMBER, "Total time to prepare the recipe in minutes"),
)
NESTED = fields(
    yesNoField=about(YES_NO, "description5"),
    howIsInteresting=about(TEXT, "description6"),
    scoreInteresting=about(NUMBER, "description7"),
    isInteresting=about(YES_NO, "description8"),
)
DESCRIBED = fields(
    mainField=about(TEXT, "description3"), **{"field number one": about(NESTED, "description4")}
)
KINDS = [{"kind": TEXT | {"const": kind}} for kind in "abc"]
BILLS = [
    (8, HELLO, [], None),
    (9, [system("hello:")], [], None),
    (20, [system("New synergies will help drive top-line growth.", name="example_user")], [], None),
    (31, HELLO, FOO, None),
    (31, HELLO, FOO, "auto"),
    (32, HELLO, FOO, "none"),
    (36, HELLO, FOO, {"name": "foo"}),
    (36, HELLO, [function("foo", "Do a foo")], None),
    (49, HELLO, bing_bong(foo=TEXT), None),
    (57, HELLO, bing_bong(foo=TEXT, bar=about(NUMBER, "A number")), None),
    (68, HELLO, bing_bong(foo=fields(bar=TEXT | {"enum": ["a", "b", "c"]}, baz=FLAG)), None),
    (15, [user("hello world"), returned("do_stuff", "{}")], [], None),
    (28, [user("hello world"), returned("do_stuff", '{"foo": "bar", "baz": 1.5}')], [], None),
    (24, [returned("dance_the_tango", '{"a": { "b" : { "c": false}}}')], [], None),
    (26, [called('{"foo": "bar", "baz": 1.5}')], [], None),
    (25, [called('{"foo":"bar", "baz":\n\n 1.5}')], [], None),
    (35, HI, STUFF, None),
    (35, [system("Hello:"), user("Hi there")], STUFF, None),
    (40, TWO_SYSTEM, STUFF, None),
    (49, TWO_SYSTEM, MORE_STUFF, None),
    (55, TWO_SYSTEM, MORE_STUFF, {"name": "do_stuff"}),
    (44, HI, either(TEXT | {"const": "a"}, NUMBER), None),
    (52, HI, either(fields(**KINDS[0], baz=FLAG)), None),
    (
        80,
        HI,
        either(
            fields(**KINDS[0], baz=FLAG),
            fields(**KINDS[1], qux=NUMBER),
            fields(**KINDS[2], idk=TEXT),
        ),
        None,
    ),
    (106, HELLO, [function("get_recipe", None, RECIPE)], None),
    (
        46,
        HELLO,
        [function("function", "description", fields(quality=fields(pros=about(TEXTS, "Why"))))],
        None,
    ),
    (96, HELLO, [function("function", "desctiption1", DESCRIBED)], None),
]


@pytest.mark.parametrize(("billed", "messages", "functions", "choice"), BILLS)
def test_published_bills(billed, messages, functions, choice):
    body = {"messages": messages, "functions": functions, "function_call": choice}
    chat = tokviz.chat(body, load("cl100k_base"))
    assert chat.count == chat.to_frame().tokens.sum() == billed


@pytest.mark.parametrize(("model", "billed"), [("gpt-4", 105), ("gpt-4o", 101)])
def test_the_cookbooks_tool_example(model, billed):
    load(model)
    unit = TEXT | {"enum": ["celsius", "fahrenheit"]}
    parameters = fields(
        ["location"],
        location=about(TEXT, "The city and state, e.g. San Francisco, CA"),
        unit=about(unit, "The unit of temperature to return"),
    )
    tool = function(
        "get_current_weather", "Get the current weather in a given location", parameters
    )
    messages = [
        system("You are a helpful assistant that can answer to questions about the weather."),
        user("What's the weather like in San Francisco?"),
    ]
    body = {"model": model, "messages": messages, "tools": [{"type": "function", "function": tool}]}
    found = tokviz.chat(body).to_dict()
    assert found["count"] == billed and found["estimate"] and "ids" not in found


def test_a_calls_wrapper_and_id_are_not_billed():
    older = [called("{}"), returned("do_stuff", "Done")]
    made = {"id": "call_9xK2mQ7pLw3e", "type": "function", "function": older[0]["function_call"]}
    newer = [assistant(None, tool_calls=[made]), result("Done", made["id"])]
    assert tokviz.chat(newer, load("gpt-4")).count == tokviz.chat(older, load("gpt-4")).count


def test_a_bill_for_a_call_and_its_result():
    """Reported by a user of forestwanglin/openai-java."""
    arguments = '{\n  "location": "Boston, MA"\n}'
    made = {"id": "call_1", "function": {"name": "get_current_weather", "arguments": arguments}}
    messages = [assistant(None, tool_calls=[made]), result("29 degree celcius", "call_1")]
    assert tokviz.chat(messages, load("gpt-4")).count == 35


def test_a_bill_with_results_a_union_and_a_chosen_tool():
    messages = [
        system("You are an AI assistant trained to foo or bar"),
        user("My name is suzie"),
        returned("foo", '{"res":{"kind":"user","name":"suzie"}}'),
        user('I want to post a message with the text "hello world"'),
        returned("foo", '{"res":{"kind":"post","text":"hello world"}}'),
    ]
    names = TEXT | {"enum": ["jane", "suzie", "adam"]}
    post = fields(["kind", "text"], kind=TEXT | {"const": "post"}, text=TEXT)
    person = fields(["kind", "name"], kind=TEXT | {"const": "user"}, name=names)
    parameters = fields(["res"], res=about({"anyOf": [post, person]}, "The foo or the bar"))
    functions = [function("foo", "Return the foo or the bar", parameters)]
    body = {"messages": messages, "functions": functions, "function_call": {"name": "foo"}}
    assert tokviz.chat(body, load("cl100k_base")).count == 158
