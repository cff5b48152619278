// Flux's postBuild substitution, forwards and backwards.
export { solveSubstitution } from "./variables-solve";
export { hasUnresolvedVariable, substitute, type Variables } from "./variables-substitute";
