// Writes every device definition to the file named, as zigbeetest.Definition reads it.
const {prepareDefinition} = require("zigbee-herdsman-converters");
const definitions = require("zigbee-herdsman-converters/devices/index").default;

// The package's own mark for "no real device", with which a definition lists all that it may expose.
const device = {isDummyDevice: true, endpoints: []};

// Some definitions name their endpoints only for a real device. Then those of the exposes have to do.
function endpoints(definition, exposes) {
    if (!definition.endpoint) return [];
    const exposed = exposes.map((e) => e.endpoint).filter(Boolean);
    try {
        const named = Object.keys(definition.endpoint(device));
        return named.length > 0 ? named.filter((name) => name !== "default") : exposed;
    } catch {
        return exposed;
    }
}

const all = definitions.map(prepareDefinition).map((definition) => {
    const exposes = typeof definition.exposes === "function" ? definition.exposes(device, {}) : definition.exposes;
    const converters = definition.toZigbee.map((c) => ({keys: c.key, endpoints: c.endpoints, sets: !!c.convertSet, gets: !!c.convertGet}));
    const modelID = definition.fingerprint?.[0]?.modelID ?? definition.zigbeeModel?.[0];
    return {model: definition.model, modelID, exposes, endpoints: endpoints(definition, exposes), converters};
});
require("node:fs").writeFileSync(process.argv[2], JSON.stringify(all));
