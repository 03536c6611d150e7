// A referee in a process of its own. It takes over from the host's, so the rules can change while people play.
import { connect } from "frametide";
import { WORLD } from "../shared/world.js";
import { runReferee } from "./referee.js";

try {
  const { FRAMETIDE_ADDR: address, FRAMETIDE_TOKEN: token } = process.env;
  if (!address || !token)
    throw new Error("set FRAMETIDE_ADDR to the server's gRPC, and FRAMETIDE_TOKEN to the admin's");
  await using session = await connect(address, { world: WORLD, token, clientName: "second referee" });
  await runReferee(session, () => {
    console.log("This referee has taken over.");
  });
} catch (error) {
  console.error(`The referee has stopped: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
