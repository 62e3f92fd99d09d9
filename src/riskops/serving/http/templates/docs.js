const key = document.querySelector("#key");

function call(path, body) {
  const headers = { Authorization: `Bearer ${key.value.trim()}` };
  return fetch(`.${path}`, { method: body === undefined ? "GET" : "POST", headers, body });
}

function section(path, operation, schemas) {
  const view = document.querySelector("template").content.firstElementChild.cloneNode(true);
  const { schema, example } = operation.requestBody.content["application/json"];
  const listed = schema.properties[schema.required[0]].items;
  const item = listed.$ref ? schemas[listed.$ref.split("/").pop()] : listed;
  const [request, reply] = [view.querySelector("textarea"), view.querySelector("pre")];
  view.querySelector("h2").textContent = `POST ${path}`;
  view.querySelector(".summary").textContent = operation.summary;
  for (const [name, field] of Object.entries(item.properties)) {
    const sometimes = item.anyOf?.[0].required.includes(name) ? "unless looked up" : "";
    const row = view.querySelector("tbody").insertRow();
    for (const text of [name, item.required?.includes(name) ? "yes" : sometimes, field.description]) {
      row.insertCell().textContent = text ?? "";
    }
  }
  request.value = JSON.stringify(example, null, 2);
  view.querySelector("button").onclick = async () => {
    const response = await call(path, request.value);
    // Long ids would lose digits as JavaScript numbers.
    const exact = (_, value, { source } = {}) =>
      typeof value === "number" && source ? JSON.rawJSON(source) : value;
    const content = JSON.parse(await response.text(), exact);
    reply.textContent = `${response.status}\n${JSON.stringify(content, null, 2)}`;
  };
  return view;
}

document.querySelector("form").onsubmit = async (event) => {
  event.preventDefault();
  const api = await (await call("/openapi.json")).json();
  const sections = Object.entries(api.paths ?? {})
    .filter(([, item]) => item.post)
    .map(([path, item]) => section(path, item.post, api.components.schemas));
  const nothing = sections.length ? "" : "No approved model is open to this key.";
  document.querySelector("#problem").textContent = api.error ?? nothing;
  document.querySelector("main").replaceChildren(...sections);
};
