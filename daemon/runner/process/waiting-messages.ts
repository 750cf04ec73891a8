import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads'

/** Takes what has been posted to a port so far, without waiting for the event loop. */
export function* waitingMessages<Message>(port: MessagePort): Generator<Message> {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) {
    yield next.message
  }
}
