// Gives the page its stylesheets and its theme.

// They go in the body, so that they come after Streamlit's own.
const load = (name) =>
  new Promise((done) => {
    const href = new URL(name, import.meta.url);
    const link = { rel: "stylesheet", href, onload: done, onerror: done };
    document.body.append(Object.assign(document.createElement("link"), link));
  });
const SHEETS = ["colours", "page", "controls", "lesson", "player", "definitions", "presenting", "home"];
export const styled = Promise.all(SHEETS.map((name) => load(`${name}.css`)));

// Streamlit shows its theme, the system's or its menu's, only as the app's colour scheme.
// This copies it to the root, where colours.css reads it and popovers inherit it.
const app = document.querySelector(".stApp");
const follow = () => {
  document.documentElement.dataset.theme = getComputedStyle(app).colorScheme;
};
new MutationObserver(follow).observe(app, { attributeFilter: ["class"] });
follow();
