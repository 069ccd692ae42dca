"""Baseline for the browser benchmarks: a one-chart Streamlit app that animates with st.plotly_chart in a loop."""

import time

import numpy as np
import plotly.graph_objects as go
import streamlit as st

row_count, frame_count = int(st.query_params.get("rows", 500)), int(st.query_params.get("frames", 1))
rate = st.select_slider("Learning rate", [0.01, 0.03, 0.1, 0.3, 1.0, 3.0], 0.3, key="learning_rate")
x, y = np.random.default_rng(0).normal(size=(2, row_count))
placeholder = st.empty()
for frame in range(frame_count):
    x_offset = np.sin(rate * (frame + 1) / 10)
    figure = go.Figure([go.Scatter(x=x, y=y, mode="markers"), go.Scatter(x=[-x_offset, x_offset], y=[-3, 3])])
    placeholder.plotly_chart(figure.update_layout(title=f"{rate} {frame}"), key=f"frame {frame}")
    time.sleep(float(st.query_params.get("pause", 0)))
