"""The Streamlit layer: session state, shared widgets, and one package for each page."""
