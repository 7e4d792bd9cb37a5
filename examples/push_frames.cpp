// Pushes the RGB frames on its standard input to `action-sensor run push://`.
//
//   g++ -std=c++17 push_frames.cpp -lzmq -o push_frames     (Debian: libzmq3-dev libmsgpack-cxx-dev)
//   ffmpeg -re -i video.mp4 -s 640x360 -pix_fmt rgb24 -f rawvideo - | ./push_frames tcp://127.0.0.1:5558 640 360

#define MSGPACK_NO_BOOST
#include <zmq.h>

#include <chrono>
#include <iostream>
#include <msgpack.hpp>
#include <string>
#include <vector>

struct Frame {
  std::string encoding = "rgb8";
  int width = 0, height = 0;
  double stamp = 0;        // seconds, on any clock
  long frame = 0;          // or a string
  std::vector<char> data;  // packed as bin
  MSGPACK_DEFINE_MAP(encoding, width, height, stamp, frame, data)
};

int main(int argc, char** argv) {
  if (argc != 4) return std::cerr << "usage: push_frames ENDPOINT WIDTH HEIGHT\n", 2;
  void* socket = zmq_socket(zmq_ctx_new(), ZMQ_PUSH);
  const int on = 1;
  zmq_setsockopt(socket, ZMQ_CONFLATE, &on, sizeof on);   // a frame replaces one that has not left yet
  zmq_setsockopt(socket, ZMQ_IMMEDIATE, &on, sizeof on);  // and none waits for a sensor that is down
  if (zmq_connect(socket, argv[1]) != 0) return std::cerr << "bad endpoint: " << argv[1] << "\n", 2;

  Frame frame;
  frame.width = std::stoi(argv[2]);
  frame.height = std::stoi(argv[3]);
  frame.data.resize(3L * frame.width * frame.height);
  for (; std::cin.read(frame.data.data(), frame.data.size()); ++frame.frame) {
    frame.stamp = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    msgpack::sbuffer message;
    msgpack::pack(message, frame);
    zmq_send(socket, message.data(), message.size(), ZMQ_DONTWAIT);
  }
}
