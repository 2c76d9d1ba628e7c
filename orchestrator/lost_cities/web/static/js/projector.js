// Standings that are longer than the screen turn their own pages.

const PAGE_MS = 10_000;

setInterval(() => {
  const atEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  scrollTo({ top: atEnd ? 0 : scrollY + 0.8 * innerHeight, behavior: "smooth" });
}, PAGE_MS);
