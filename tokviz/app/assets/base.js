// Where the app is served, such as "/" or "/user/me/proxy/8501/".
// Streamlit finds its own scripts beside the address that the page was loaded from.
const [loaded] = performance.getEntriesByType("navigation");
export const BASE = new URL(".", loaded?.name ?? location.href).pathname;
