"""The Your code page: a student's implementation, checked and played beside the lab's."""

from logreg.server.watched_file import get_watched_file
from logreg.ui.layout import render_header
from logreg.ui.session import get_run
from logreg.ui.your_code.comparison_view import apply_page_style
from logreg.ui.your_code.history_view import render_history_page
from logreg.ui.your_code.watch_view import render_watched_file

run = get_run()
apply_page_style()
header = render_header()

if file := get_watched_file():
    header.caption("Checked each time you save", width="content")
    render_watched_file(run, file)
else:
    render_history_page(run, header)
