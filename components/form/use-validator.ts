import { useEffect, useState } from "react";
import { explain } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Admission, Validate } from "@/lib/model/verdict";
import { compileValidator } from "@/lib/validation/validator";

/** Compiling loads CEL and RE2 if the schema or a policy needs them. Until it finishes, the previous validator stays in use. */
export function useValidator(kindSchema: KindSchema, admission: Admission): { validate?: Validate; failure?: string } {
  const [compiled, setCompiled] = useState<{ validate?: Validate; failure?: string }>({});
  useEffect(() => {
    let wanted = true;
    compileValidator(kindSchema, admission).then(
      (validate) => wanted && setCompiled({ validate }),
      (error: unknown) => wanted && setCompiled({ failure: explain(error) }),
    );
    return () => void (wanted = false);
  }, [kindSchema, admission]);
  return compiled;
}
