// Makes fetch use the proxy on versions of Node that lack NODE_USE_ENV_PROXY.
// Nothing is loaded until fetch is first called.
'use strict';

const direct = globalThis.fetch;
if (direct && !process.versions.bun && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  let dispatcher;
  const slot = Symbol.for('undici.globalDispatcher.1');
  globalThis.fetch = function fetch(...args) {
    if (!dispatcher) {
      new Headers(); // loads Node's own undici, whose Agent class is not exported
      const current = globalThis[slot];
      dispatcher = current?.constructor.name === 'Agent' ? new current.constructor({ connect }) : current;
      globalThis[slot] = dispatcher;
    }
    return direct(...args);
  };
}

function connect({ protocol, hostname, port }, done) {
  const secure = protocol === 'https:';
  const host = hostname.replace(/^\[|\]$/g, '');
  port ||= secure ? 443 : 80;
  const ready = (socket) => {
    if (!secure) return done(null, socket);
    const servername = require('node:net').isIP(host) ? undefined : host;
    const tls = require('node:tls').connect({ socket, host, servername });
    tls.once('error', done).once('secureConnect', () => done(null, tls.off('error', done)));
  };
  const local = /^(localhost|127\.[\d.]+|::1|0\.0\.0\.0)$/.test(host) || (process.env.NO_PROXY || '').toLowerCase().split(',').includes(host);
  if (local || !process.env.HTTPS_PROXY) {
    const socket = require('node:net').connect({ host, port });
    socket.once('error', done).once('connect', () => ready(socket.off('error', done)));
    return;
  }
  const path = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  require('node:http')
    .request(process.env.HTTPS_PROXY, { method: 'CONNECT', path, agent: false })
    .once('error', done)
    .once('connect', (response, socket) => {
      if (response.statusCode === 200) return ready(socket);
      socket.destroy();
      done(new Error(response.statusMessage));
    })
    .end();
}
