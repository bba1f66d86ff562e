"""Start with `streamlit run app.py`."""

import streamlit as st

from tokviz.ui import server

app = st.App(server.show_page, **server.OPTIONS)
