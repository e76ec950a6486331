// The way to a service that the proxy itself offers to our plugins.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';

/**
 * @param {string} service
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{response: http.IncomingMessage, socket: net.Socket}>}
 */
export async function connectToService(service, headers) {
  const proxy = new URL(process.env.HTTPS_PROXY ?? '');
  const request = http.request({
    createConnection: () => net.connect({ host: proxy.hostname, port: +proxy.port, noDelay: true }),
    method: 'CONNECT',
    path: `${service}.dsh-airlock.invalid:1`,
    headers: { ...headers, 'proxy-authorization': `Basic ${btoa(`${proxy.username}:${proxy.password}`)}` },
  });
  const [response, socket, head] = await once(request.end(), 'connect');
  socket.on('error', () => {}).unshift(head);
  return { response, socket };
}
