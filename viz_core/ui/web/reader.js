// How long a caption takes to read. A sentence that has been read with other numbers takes no time.

const WORDS_A_SECOND = 4.5;

const sentencesOf = (caption) => caption.split(/(?<=[.?]) /).map((each) => each.match(/[a-z]{2,}/gi) ?? []);

export class Reader {
  read = new Set();

  hasRead(caption) {
    for (const words of sentencesOf(caption)) this.read.add(words.join());
  }

  secondsFor(caption) {
    const unread = sentencesOf(caption).filter((words) => !this.read.has(words.join()));
    return unread.flat().length / WORDS_A_SECOND;
  }
}
