"""The least that any Streamlit app can do."""

import streamlit as st

st.text("Ready")
