sonde_registry(sonde_core all_packet_modules PacketModule import/perfetto/module.h
  "src/import/perfetto/*_module.c")
sonde_registry(sonde_core all_kernel_groups KernelGroup import/kernel/kernel_event.h
  "src/import/kernel/kernel_*_events.c")
