// What a process may do around its CUDA calls. The arguments name the scenes, which are acted out in order.
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

__global__ void store(int* values, int index, int value) { values[index] = value; }

__global__ void countForever(volatile unsigned long long* counter) {
  while (*counter != ~0ULL) *counter = *counter + 1;
}

void require(bool holds) {
  if (!holds) _Exit(1);
}

void roundTrip(int index = 0) {
  int *values, value = 0;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&values, sizeof value);
  store<<<1, 1, 0, stream>>>(values, index, 7);
  if (index == 0) cudaMemcpyAsync(&value, values, sizeof value, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  cudaFree(values);
  require(cudaStreamDestroy(stream) != cudaSuccess || index != 0 || value == 7);
}

/// The host writes beside what a kernel is writing, which is correct, and takes warpsan a fault to see.
void shareAPage() {
  int* values;
  cudaMallocHost(&values, 1 << 20);
  for (int i = 1; i < 20; ++i) {
    store<<<1, 1>>>(values, 2 * i, i);
    values[2 * i + 1] = i;
  }
  cudaDeviceSynchronize();
  require(values[38] == 19 && values[39] == 19);
  cudaFreeHost(values);
}

void spin() {
  unsigned long long* counter;
  cudaMallocHost(&counter, sizeof *counter);
  *counter = 0;
  countForever<<<1, 1>>>(counter);
  cudaDeviceSynchronize();
}

void inThreads(int count, void (*body)()) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(body);
  for (std::thread& thread : threads) thread.join();
}

void forkWhileOthersCall() {
  static std::atomic<bool> is_over;
  char* pinned;
  cudaMallocHost(&pinned, 4096);
  *pinned = 0;
  std::thread others(inThreads, 3, [] {
    while (!is_over) shareAPage();
  });
  for (int i = 0, status = 0; i < 100; ++i) {
    if (fork() == 0) {
      free(aligned_alloc(4096, 4096));
      exit(write(STDOUT_FILENO, pinned, 0) + write(-1, pinned, 1) + 1);
    }
    require(wait(&status) > 0 && status == 0);
  }
  is_over = true;
  others.join();
  cudaFreeHost(pinned);
}

sigjmp_buf recovery;

void recoverFromOwnFault(sighandler_t (*install)(int, sighandler_t)) {
  roundTrip();
  install(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
  if (sigsetjmp(recovery, 1) != 0) _Exit(1);
  shareAPage();
  if (sigsetjmp(recovery, 1) == 0) {
    raise(SIGSEGV);
    _Exit(1);
  }
}

void blockEverySignal() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

void exitFromAHandlerDuringAKernel() {
  std::signal(SIGVTALRM, [](int) { exit(0); });
  const itimerval soon{{}, {0, 200'000}};
  setitimer(ITIMER_VIRTUAL, &soon, nullptr);
  spin();
}

void leaveAKernelRunning() {
  std::thread(spin).detach();
  while (clock() < CLOCKS_PER_SEC / 5) usleep(1000);
}

void onASmallStack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_t thread;
  require(pthread_create(&thread, &attributes, [](void*) { return roundTrip(4), (void*)nullptr; }, nullptr) == 0);
  pthread_join(thread, nullptr);
}

void leaveAChild() {
  const pid_t child = fork();
  if (child == 0) pause();
  printf("%d %d\n", getpid(), child);
  fflush(stdout);
}

int overflowWithNoEnvironment(char* self, const std::string& how) {
  char scene[] = "overflow";
  char *words[] = {self, scene, nullptr}, *none[] = {nullptr};
  pid_t child;
  clearenv();
  if (how == "execl") execl(self, self, scene, nullptr);
  if (how == "execle") execle(self, self, scene, nullptr, none);
  if (how == "execlp") execlp(self, self, scene, nullptr);
  if (how == "execv") execv(self, words);
  if (how == "execve") execve(self, words, none);
  if (how == "fexecve") fexecve(open(self, O_RDONLY), words, none);
  if (how == "posix_spawn") posix_spawn(&child, self, nullptr, nullptr, words, none);
  if (how == "posix_spawnp") posix_spawnp(&child, self, nullptr, nullptr, words, nullptr);
  return wait(nullptr) < 0;
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenes = {
      {"clean", [] { roundTrip(); }},
      {"overflow", [] { roundTrip(4); }},
      {"share-a-page", shareAPage},
      {"threads", [] { inThreads(32, [] { for (int i = 0; i < 10; ++i) roundTrip(), shareAPage(); }); }},
      {"fork-among-threads", forkWhileOthersCall},
      {"signal", [] { recoverFromOwnFault(signal); }},
      {"sysv-signal", [] { recoverFromOwnFault(__sysv_signal); }},  // What `signal` is in strict C.
      {"block-signals", blockEverySignal},
      {"close", [] { closefrom(0); }},
      {"small-stack", onASmallStack},
      {"at-exit", [] { atexit([] { roundTrip(4); }); }},
      {"leave-threads", [] { std::thread(inThreads, 8, [] { for (;;) roundTrip(); }).detach(), usleep(50'000); }},
      {"leave-a-kernel", leaveAKernelRunning},
      {"exit-in-handler", exitFromAHandlerDuringAKernel},
      {"child", leaveAChild},
      {"kill-parent", [] { kill(getppid(), SIGKILL); }},
      {"pause", [] { pause(); }},
  };
  for (int i = 1; i < argc; ++i) {
    if (argv[i] == std::string("exec")) execv(argv[i] = argv[0], argv + i);
    if (argv[i] == std::string("bare")) return overflowWithNoEnvironment(argv[0], argv[i + 1]);
    scenes.at(argv[i])();
  }
}
