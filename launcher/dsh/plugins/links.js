// Runs in dsh's page, which may open no tab. It hands a clicked link to the page around it, which asks.
//
// A browser that knows a link's address uses it unasked: it connects when the button goes down, and a middle
// click, the menu or a preview loads it whatever the sandbox says. So the address is taken out of each link.

/** @type {WeakMap<Element, string>} */
const addresses = new WeakMap();

new MutationObserver(() => {
  for (const link of document.querySelectorAll('a')) {
    if (!link.href || link.origin === location.origin) continue;
    addresses.set(link, link.href);
    link.href = '#';
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ['href'] });

/** @param {MouseEvent} event */
function handOver(event) {
  const link = event.target instanceof Element && event.target.closest('a[href="#"]');
  if (!link || !addresses.has(link)) return;
  event.preventDefault();
  parent.postMessage({ link: addresses.get(link) }, '*');
}

addEventListener('click', handOver, { capture: true });
addEventListener('auxclick', handOver, { capture: true });
