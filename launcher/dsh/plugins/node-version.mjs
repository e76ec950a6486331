// Loaded before dsh when its settings are checked. An older Node would ignore the proxy variables.
if (!process.allowedNodeEnvironmentFlags.has('--use-env-proxy') && parseInt(process.versions.node) < 24) {
  console.error(
    `${process.execPath} is Node ${process.versions.node}, and dsh needs 22.21 or 24 and later; ` +
      'run dsh-airlock-get-dsh, or set DSH_AIRLOCK_NODE',
  );
  process.exit(1);
}
