from playwright.sync_api import expect


def test_pointing_at_a_row_shows_it_and_a_click_leaves_it_out(show_page):
    page = show_page("/model?data=exam&model_tab=diagnostics")
    plot = page.locator('[data-name="influence"]')
    plot.locator(".scatterlayer .point").first.hover(force=True)
    tooltip = plot.locator(".hovertext")
    expect(tooltip).to_contain_text("hours = ")
    row_name = tooltip.locator(".line").first.text_content()
    table = page.locator('[data-name="without"]')
    expect(table).not_to_contain_text(f"{row_name}:")
    page.mouse.down()
    page.mouse.up()
    expect(table).to_contain_text(f"{row_name}:")
