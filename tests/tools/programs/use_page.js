// Appended to a page of long_markup.c. Uses it as a reader would, and leaves what it saw as JSON.
{
  const $ = (selector) => document.querySelector(selector);
  const count = (selector) => document.querySelectorAll(selector).length;
  const seen = { lanes: count("#lanes div") - 1, marked: count(".event.cause"), locks: count(".lock") };
  $(".event.cause").click();
  Object.assign(seen, {
    held: $("#held").textContent,
    stack: $("#stack").textContent,
    source: $("#source .here").textContent,
    message: $("#message").textContent,
    output: $("#output").textContent,
  });
  $("#all").click();
  $("#find").value = "77777";
  $("#find").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  Object.assign(seen, {
    rows: parseInt($("#count").textContent),
    found: $("#event").textContent,
    drawn: count(".event"),
    chosen: count(".event.chosen"),
  });
  $("#failure").click();
  Object.assign(seen, { failure: count(".failure.chosen"), injected: count("img") + (window.bad ?? 0) });
  document.documentElement.textContent = `seen:${encodeURIComponent(JSON.stringify(seen))}:`;
}
