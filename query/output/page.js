// What every page with a script has: its view in its address, and buttons that copy.
/* exported addElement, readAddress, writeAddress */
"use strict";

/** @param {Element} parent @param {string} tag @param {string} [className] @param {string} [text] */
function addElement(parent, tag, className = "", text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), {className, textContent: text}));
}

function readAddress() {
    return new URLSearchParams(location.hash.slice(1));
}

/**
 * @param {Record<string, string | null>} values null takes one out
 * @param {boolean} isStep whether Back is to undo it
 */
function writeAddress(values, isStep) {
    const address = readAddress(), before = String(address);

    for (const [key, value] of Object.entries(values))
        value === null ? address.delete(key) : address.set(key, value);
    if (String(address) !== before)
        history[isStep ? "pushState" : "replaceState"](history.state, "",
            String(address) ? `#${address}` : location.href.split("#")[0]);
}

/** @param {Element} code */
async function copy(code) {
    try {
        await navigator.clipboard.writeText(code.textContent || "");
        return true;
    } catch {
        // A page that came by plain HTTP has no clipboard of that kind.
        /** @type {Selection} */ (getSelection()).selectAllChildren(code);
        return document.execCommand("copy");
    }
}

for (const box of document.querySelectorAll(".copyable")) {
    const button = /** @type {HTMLElement} */ (box.lastElementChild);

    button.hidden = false;
    button.onclick = async () => {
        button.textContent = await copy(box.children[0]) ? "Copied" : "Press Ctrl+C";
    };
    button.onblur = () => { button.textContent = "Copy"; };
}
