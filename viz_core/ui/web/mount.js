// Streamlit runs this on every rerun. It is sent with each row and figure, so it only loads the rest.

export default function mount({ data, parentElement, setStateValue }) {
  const unpacked = new Response(
    new Blob([data]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).text();
  // Each step waits for the one before, so a small answer cannot overtake a large one.
  const inTurn = (step) => {
    window.lensTurn = Promise.resolve(window.lensTurn).then(step).catch(reportError);
  };
  inTurn(async () => {
    const text = await unpacked;
    const cut = text.indexOf("\n");
    const header = JSON.parse(text.slice(0, cut));
    const home = location.origin + location.pathname.replace(new RegExp(`/*${header.page}/*$`), "");
    window.lens ??= {
      assets: header.assets,
      parts: import(`${home}/${header.assets}/parts.js`).then((parts) => parts.styled.then(() => parts)),
    };
    if (window.lens.assets !== header.assets) location.reload();
    const parts = await window.lens.parts;
    parentElement.lens ??= parts[header.part](parentElement, setStateValue);
    parentElement.lens.show(header, text.slice(cut + 1));
  });
  return () =>
    inTurn(() => {
      parentElement.lens?.dispose();
      parentElement.lens = undefined;
    });
}
