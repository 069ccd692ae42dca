"""Locators and coordinate conversions for the player."""

AUTOPLAY = {"reduced_motion": "no-preference"}
SCENE_SECRET = "document.querySelector('.lab-player')?.parentElement.player.previewLoader.source.secret"


def get_readout_text(page, name):
    return page.locator(f'[data-series="{name}"]')


def get_timeline_position(page):
    return page.locator(".lab-time")


def to_page_pixel(page, x, y, chart=0):
    """Convert data coordinates to page pixels, using Plotly's axes."""
    return (
        page.locator(".lab-graph")
        .nth(chart)
        .evaluate(
            """(graph, [x, y]) => {
          const { xaxis, yaxis } = graph._fullLayout, box = graph.getBoundingClientRect();
          return [box.left + xaxis._offset + xaxis.c2p(x), box.top + yaxis._offset + yaxis.c2p(y)];
        }""",
            [x, y],
        )
    )


def to_png_pixel(page, image, x, y):
    """Convert page pixels to pixels of the exported PNG, which has 2× scale and a 12 px margin."""
    box = page.locator(".lab-player").first.bounding_box()
    return round(2 * (x - box["x"] + 12)), round(image.height - 2 * (box["y"] + box["height"] + 12 - y))


def get_scene_secret(page):
    return page.evaluate(SCENE_SECRET)


def wait_for_new_session(page, previous_secret):
    """Wait until the player has a scene from another session, as after a server restart."""
    page.wait_for_function(f"old => ![old, undefined].includes({SCENE_SECRET})", arg=previous_secret, polling=100)
