// Streamlit runs this on every rerun. It is sent with each row and figure, so it only loads the rest.

export default function mount({ data, parentElement, setStateValue }) {
  const text = new TextDecoder().decode(data);
  const cut = text.indexOf("\n");
  const header = JSON.parse(text.slice(0, cut));
  const home = location.origin + location.pathname.replace(new RegExp(`/*${header.page}/*$`), "");
  window.lens ??= {
    assets: header.assets,
    parts: import(`${home}/${header.assets}/parts.js`).then((parts) => parts.styled.then(() => parts)),
  };
  if (window.lens.assets !== header.assets) location.reload();
  parentElement.lens ??= window.lens.parts.then((parts) => parts[header.part](parentElement, setStateValue));
  const ready = parentElement.lens;
  ready.then((part) => part.show(header, text.slice(cut + 1)));
  return () => {
    parentElement.lens = undefined;
    ready.then((part) => part.dispose());
  };
}
