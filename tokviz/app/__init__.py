"""The Streamlit app: thin pages over the library. Nothing else imports Streamlit."""
