// Streamlit shows its theme, the system's or its menu's, only as the app's colour scheme.
// This copies it to the root, where colours.css reads it and popovers inherit it.

const app = document.querySelector(".stApp");
const follow = () => {
  document.documentElement.dataset.theme = getComputedStyle(app).colorScheme;
};
new MutationObserver(follow).observe(app, { attributeFilter: ["class"] });
follow();
