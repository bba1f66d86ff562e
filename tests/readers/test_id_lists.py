"""IDs as people paste them."""

import pytest

import tokviz


@pytest.mark.parametrize(
    "source",
    [
        *("1 2", "[1, 2]", "1,2\r\n", "1;2", "(1, 2)", "[[1],\n [2]]", '["1", "2"]'),
        *("tensor([[1, 2]])", "tensor([1, 2], device='cuda:0', dtype=torch.int32)"),
        *("array([1, 2], dtype=int32)", "[np.int64(1), np.int64(2)]", '{"ids": [1, 2]}'),
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[1, 2]], dtype=int32)>",
        (
            "{'input_ids': tensor([[1, 2]]), 'token_type_ids': [0, 0], "
            "'attention_mask': tensor([[1, 1]])}"
        ),
        (
            "{'input_ids': <tf.Tensor: numpy=array([1, 2])>, 'attention_mask': "
            "<tf.Tensor: array([1])>}"
        ),
        "id\n1\n2\n",
    ],
)
def test_ids_in_any_common_spelling(source):
    assert tokviz.parse_ids(source) == [1, 2]


@pytest.mark.parametrize(
    ("source", "message"), [("1 2.5", "'2.5' is not"), ("[1, ..., 2]", "tolist")]
)
def test_what_is_not_an_id_is_named(source, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.parse_ids(source)
