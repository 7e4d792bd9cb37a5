// Preloaded, this shows a process the instructions of an Intel Haswell: AVX2, but no AVX-512, VNNI or SHA.
// Libraries choose their kernels by CPUID, and most have no setting for that.

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUID_OPCODE "\x0f\xa2"
#define NEWER_FEATURES_LEAF 7
#define HASWELLS_FEATURES 0x27ab

static long trap_cpuid(int on) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, !on); }

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], CPUID_OPCODE, 2)) {
        signal(number, SIG_DFL);  // a real crash
        return;
    }
    unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;
    trap_cpuid(0);
    __cpuid_count(leaf, part, a, b, c, d);
    trap_cpuid(1);
    if (leaf == NEWER_FEATURES_LEAF) {
        b = part ? 0 : b & HASWELLS_FEATURES;
        a = c = d = 0;
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void begin(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (trap_cpuid(1)) err(1, "this machine cannot hide instructions (/proc/cpuinfo lacks cpuid_fault)");
}
