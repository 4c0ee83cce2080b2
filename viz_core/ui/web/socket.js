// Asks ui/figure_server.py for a lesson's answers. They come back in the order of the questions.

const PATIENCE = 20_000; // a laptop that has slept may never hear that its connection is gone

let connection;

function connect(url) {
  const socket = new WebSocket(url.href.replace(/^http/, "ws"));
  const waiting = [];
  const opened = new Promise((done) => {
    socket.onopen = done;
  });
  const drop = () => {
    if (connection?.drop === drop) connection = undefined;
    socket.close();
    for (const { reject } of waiting.splice(0)) reject(new Error("The connection was lost."));
  };
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => waiting.shift()?.resolve(data);
  socket.onclose = drop;
  const send = (text) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      opened.then(() => socket.send(text));
    });
  const hurry = () => waiting.length && opened.then(() => socket.send(""));
  return { send, hurry, drop };
}

// Has the server answer at once: it gives up a preview, and does not wait for its workers.
export const hurry = () => connection?.hurry();

// Null if it was given up, or is not about a view that is made from its settings alone.
export async function ask(url, question) {
  connection ??= connect(url);
  const timer = setTimeout(connection.drop, PATIENCE);
  const packed = await connection.send(JSON.stringify(question)).finally(() => clearTimeout(timer));
  if (!packed.byteLength) return null;
  const text = await new Response(
    new Response(packed).body.pipeThrough(new DecompressionStream("gzip")),
  ).text();
  const cut = text.indexOf("\n");
  return { header: JSON.parse(text.slice(0, cut)), figure: text.slice(cut + 1) };
}
