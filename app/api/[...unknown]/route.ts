import { PortalError } from "@/lib/model/errors";
import { withUser } from "@/lib/server/http/handler";

const unknownRoute = withUser(() => {
  throw new PortalError("not-found", { message: "The API has no such route.", remedy: "/api/openapi.json lists them." });
});

export { unknownRoute as DELETE, unknownRoute as GET, unknownRoute as PATCH, unknownRoute as POST, unknownRoute as PUT };
