"""Start with `streamlit run app.py`."""

import streamlit as st

from tokviz.app.server import application

app = st.App(application.show_page, **application.OPTIONS)
