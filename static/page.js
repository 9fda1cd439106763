export const bridge = {};
