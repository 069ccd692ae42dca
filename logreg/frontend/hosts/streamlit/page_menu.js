/** Collapses the sidebar when a link in it is followed, if it covers the page. Streamlit does so only by user agent. */

const OVERLAY_SIDEBAR_QUERY = "(max-width: 768px)"; // as in ui/app.css

export default function () {
  /** @param {MouseEvent} event */
  const collapseSidebar = ({ target }) => {
    const isSidebarLink = target instanceof Element && target.closest('[data-testid="stSidebar"] a[href]');
    if (!isSidebarLink || !matchMedia(OVERLAY_SIDEBAR_QUERY).matches) return;
    // The button toggles, so this waits until Streamlit's own handler has had its effect.
    requestAnimationFrame(() => {
      const selector =
        '[data-testid="stSidebar"][data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
      /** @type {HTMLElement | null} */ (document.querySelector(selector))?.click();
    });
  };
  addEventListener("click", collapseSidebar, true);
  return () => removeEventListener("click", collapseSidebar, true);
}
