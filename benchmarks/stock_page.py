"""The baseline: the clip lesson's figures in a stock Streamlit page, with default settings."""

import json

import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from viz_core.lessons.clip import objective as clip
from viz_core.lessons.clip import surfaces

epsilon = st.slider("Clip ε", 0.0, 1.0, 0.2, 0.01)
if st.query_params.get("view") == "surface":
    made = surfaces.surfaces(surfaces.SurfaceSettings(epsilon=epsilon))
    data = json.loads(made.json)["data"]
    figure = go.Figure(data["meshes"], data["figure"]["layout"])
    figure.update_layout(scene_domain_x=[0, 0.46], scene2_domain_x=[0.54, 1])
else:
    figure = make_subplots(cols=2, subplot_titles=["Good action, A > 0", "Bad action, A < 0"])
    for column, advantage in enumerate([1, -1], 1):
        flat, *lines = clip.curves(advantage, epsilon)
        for line in lines:
            figure.add_scatter(x=line.x, y=line.y, name=line.name, row=1, col=column)
        figure.add_vrect(*flat.x, opacity=0.1, fillcolor="red", row=1, col=column)
st.set_page_config(layout="wide")
st.plotly_chart(figure.update_layout(meta=epsilon))
