// A form sends a file's name without its folders. This adds the paths of a chosen folder's files,
// and leaves out the files that the TOML file does not name.
"use strict";

const [toml, folder, paths] = ["toml", "folder", "paths"].map((name) => document.getElementById(`id_toml-${name}`));
let inFolder = [];

async function keepNamedFiles() {
  const text = await toml.files[0]?.text();
  const named = new DataTransfer();
  for (const file of inFolder) {
    if (text === undefined || text.includes(file.name)) named.items.add(file);
  }
  folder.files = named.files;
  paths.value = [...named.files].map((file) => file.webkitRelativePath).join("\n");
}

toml.addEventListener("change", keepNamedFiles);
folder.addEventListener("change", () => {
  inFolder = [...folder.files];
  keepNamedFiles();
});
