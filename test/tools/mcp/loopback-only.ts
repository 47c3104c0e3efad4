// Preloaded into the reference server, which would otherwise listen on every interface and not say on which port.
import { Server } from "node:http";

// oxlint-disable-next-line typescript/unbound-method
const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  return listen.call(this, { port: Number(port), host: "127.0.0.1" }, () => process.send!(this.address()));
};
