import { awsError } from "../../src/sandbox/service.ts";

/** Faults that make EKS as its API reference has it: no step of the control plane while a managed group lags. */
export const refusingLag = (sandbox) => ({
  before({ operation, input, region }) {
    if (operation !== "UpdateClusterVersion") return;
    const { view, nodegroups } = sandbox.state.regions[region].eks[input.name];
    const lagging = Object.keys(nodegroups).filter((name) => nodegroups[name].view.version < view.version);
    if (!lagging.length) return;
    const message = `Nodegroups ${lagging} must be updated to match cluster version ${view.version} before updating cluster version`;
    throw awsError("InvalidParameterException", message);
  },
});
