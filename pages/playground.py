"""The Playground page: the animation of one training run."""

from logreg.ui.layout import render_header
from logreg.ui.playground.pin_controls import render_pin_button
from logreg.ui.playground.race_controls import render_race_menu, render_runs_bar
from logreg.ui.playground.toolbar import render_view_menu, render_welcome
from logreg.ui.session import get_run
from logreg.ui.views import render_playground

run = get_run()

if not render_runs_bar(run):
    render_welcome(run)
with render_header():
    render_view_menu(run)
    if not run.experiment.race:
        render_pin_button(run)
    render_race_menu(run)

render_playground(run)
