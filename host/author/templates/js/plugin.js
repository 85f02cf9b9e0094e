import { open } from "deepreef:plugin/workspace@0.1.0";

const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };

export const tools = {
  describe: () => [{
    name: "TOOL_NAME",
    description: "Count the lines of a file.",
    parameters: JSON.stringify(parameters),
    readOnly: true,
  }],

  call(name, json) {
    const file = open(JSON.parse(json).path);
    const text = new TextDecoder().decode(file.read(Number(file.size())));
    return `${text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0} lines`;
  },
};
