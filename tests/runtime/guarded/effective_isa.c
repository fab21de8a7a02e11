/* Prints the newest instruction set that oneDNN will use, given this CPU and DNNL_MAX_CPU_ISA. */
#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdio.h>

int main(void) {
    return puts(dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa())) == EOF;
}
