// Follows the header of a batch. For each case, it writes the result and then the fault.

#include <stdio.h>

int main() {
  FILE* cases = fopen("cases", "rb");
  for (Batch::Input input; fread(&input, sizeof input, 1, cases) == 1;) {
    rt::Fault fault = 0;
    auto state = Batch::identity(fault);
    Batch::accumulate(state, input, 0, fault);
    rt::Tuple<Batch::Output, rt::u64> result{Batch::finish(state, fault), fault};
    fwrite(&result, sizeof result, 1, stdout);
  }
}
