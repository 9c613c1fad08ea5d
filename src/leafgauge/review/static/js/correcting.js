// Correcting: the viewer shows the photo's own mask, and every tool changes it.

import { $, badge } from "./dom.js";
import { showFigures } from "./figures.js";
import { photoLink, store } from "./store.js";
import { teachLink } from "./teach.js";
import { chooseClassNamed, chosen, offerClasses, offerTools, TOOLS } from "./toolbox.js";

/** A photo that can't be opened has no version, and can only be excluded or included. */
export function showReview({ review, can_reset, version }) {
  $("photo-review").replaceChildren(review || version ? badge(review) : "");
  $("reset").disabled = !can_reset;
  $("accept").querySelector("span").textContent = review === "corrected" ? "Done" : "Accept";
  $("accept").disabled = review === "excluded" || !version;
  $("exclude").querySelector("span").textContent = review === "excluded" ? "Include" : "Exclude";
}

/** The viewer's mode for correcting one photo. */
export function correcting(editor) {
  let isNew, isSliding;
  // The mask follows while the slider moves. Positions that it passes during a request are skipped.
  $("amount").oninput = async () => {
    if (isSliding) return;
    isSliding = true;
    for (let sent; sent !== $("amount").value; ) {
      sent = $("amount").value;
      if (!(await editor.send("amount", { amount: +sent }))) break;
    }
    isSliding = false;
    $("amount").value = editor.photo?.amount ?? 0;
  };
  return {
    id: "correct",
    routes: "",
    link: photoLink,
    open(name) {
      const { has_leaf, classes } = store.run.results;
      offerTools(TOOLS.filter((tool) => has_leaf || !tool.needsLeaf));
      offerClasses(classes);
      $("inside-label").hidden = !has_leaf;
      $("teach").href = teachLink(name);
      $("photo-review").replaceChildren();
      isNew = true;
    },
    draw(photo) {
      // A photo starts with its own disease, unless leaves are being painted.
      if (isNew && chosen.paint.name !== "leaf") chooseClassNamed(photo.disease);
      isNew = false;
      if (!isSliding) $("amount").value = photo.amount;
      showReview(photo);
      showFigures(photo);
    },
    isSaved: (photo) => Boolean(photo.review),
  };
}
