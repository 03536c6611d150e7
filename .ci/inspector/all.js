// Runs every test in one process, so that they share a browser. Each file can also be run alone.

import "./panels.test.js";
import "./actions.test.js";
import "./search.test.js";
import "./replay.test.js";
import "./access.test.js";
import "./deployment.test.js";
