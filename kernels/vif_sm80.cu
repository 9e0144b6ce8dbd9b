// VIF for compute capability 8.0 and later, whose tensor cores take larger products.
#include "vif.cu"
