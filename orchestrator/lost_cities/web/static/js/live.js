// Keeps a [data-feed] element as the server renders it, changing only what differs,
// so that focus, scrolling and selections survive and the bars glide.

import { $, element } from "./dom.js";
import { follow } from "./server.js";

function update(shown, wanted) {
  const [olds, news] = [[...shown.childNodes], [...wanted.childNodes]];
  olds.slice(news.length).forEach((old) => old.remove());
  news.forEach((node, place) => {
    const old = olds[place];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName !== node.nodeName || !(node instanceof Element)) old.replaceWith(node);
    else {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) old.setAttribute(name, value);
      update(old, node);
    }
  });
}

const live = $("[data-feed]");
follow(live.dataset.feed, (html) => update(live, element("template", { innerHTML: html }).content));
