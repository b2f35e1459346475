// Acts out the scenes that its arguments name, in order, for the tests of the launcher.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

__global__ void store(int* values, int index) { values[index] = 1; }

__global__ void countForever(volatile unsigned long long* counter) {
  while (*counter != ~0ULL) *counter = *counter + 1;
}

void launch(int index) {
  int* values;
  cudaMalloc(&values, 4 * sizeof(int));
  store<<<1, 1>>>(values, index);
  cudaFree(values);
}

void say(const std::string& text) {
  puts(text.c_str());
  fflush(stdout);
}

void spin() {
  unsigned long long* counter;
  cudaMalloc(&counter, sizeof *counter);
  cudaMemset(counter, 0, sizeof *counter);
  say(std::to_string(getpid()));
  countForever<<<1, 1>>>(counter);
  cudaDeviceSynchronize();
}

void leaveAChildThatIgnoresSignals() {
  for (int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  const pid_t child = fork();
  if (child == 0) pause();
  for (int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  say(std::to_string(child));
}

/// The rest of the scenes go on in a child, once this process has ended.
void carryOnAsAnOrphan() {
  const pid_t parent = getpid();
  if (fork() != 0) exit(0);
  while (getppid() == parent) usleep(1000);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string scene = argv[i];
    if (scene == "clean") launch(0);
    else if (scene == "overflow") launch(4);
    else if (scene == "thread") std::thread(launch, 4).join();
    else if (scene == "spin") spin();
    else if (scene == "close") closefrom(0);
    else if (scene == "stubborn-child") leaveAChildThatIgnoresSignals();
    else if (scene == "orphan") carryOnAsAnOrphan();
    else if (scene == "pause") pause();
    else if (scene == "segfault") raise(SIGSEGV);
    else if (scene == "kill") raise(SIGKILL);
    else if (scene == "exit-3") return 3;
    else if (scene == "echo") for (int c; (c = getchar()) != EOF;) putchar(c);
    else say(scene);
  }
}
