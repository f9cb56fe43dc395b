// Loaded into each timed process, to tell the benchmark its peak memory and CPU time.
process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.resourceUsage())));
