"""The least that a live Streamlit editor can do: send the text, and show its count."""

import streamlit as st

import tokviz

_SCRIPT = """
export default function ({ data, parentElement, setStateValue }) {
  const editor = parentElement.querySelector("textarea");
  editor.oninput = () => setStateValue("text", editor.value);
  parentElement.querySelector("b").textContent = data;
}
"""
_HTML = (
    '<textarea data-testid="editor" style="width:100%"></textarea><b data-testid="token-count"></b>'
)


@st.cache_resource
def _tokenizer() -> tokviz.Tokenizer:
    return tokviz.load()


@st.fragment
def _editor() -> None:
    text = st.session_state.get("bare", {}).get("text") or ""
    component = st.components.v2.component("bare", html=_HTML, js=_SCRIPT)
    component(data=f"{_tokenizer().count(text):,}", key="bare", on_text_change=lambda: None)


_editor()
