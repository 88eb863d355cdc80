#include <stdio.h>

#include "box2d/box2d.h"

enum { ROWS = 9, LINKS = 24, STEPS = 180 };

static b2WorldId world;
static b2BodyId bodies[ROWS * ROWS + LINKS];
static int count;

// By `kind` a box, a capsule or a circle.
static b2BodyId add_body(int kind, float x, float y) {
  b2BodyDef definition = b2DefaultBodyDef();
  definition.type = b2_dynamicBody, definition.position = (b2Vec2){x, y};
  b2BodyId body = bodies[count++] = b2CreateBody(world, &definition);
  b2ShapeDef shape = b2DefaultShapeDef();
  b2Polygon box = b2MakeBox(0.5f, 0.4f);
  if (kind == 0)
    b2CreatePolygonShape(body, &shape, &box);
  else if (kind == 1)
    b2CreateCapsuleShape(body, &shape, &(b2Capsule){{-0.3f, 0}, {0.3f, 0}, 0.2f});
  else
    b2CreateCircleShape(body, &shape, &(b2Circle){{0, 0}, 0.45f});
  return body;
}

// By `kind` a hinge, a weld or a slider.
static void join(int kind, b2BodyId left, b2BodyId right) {
  b2RevoluteJointDef hinge = b2DefaultRevoluteJointDef();
  b2WeldJointDef weld = b2DefaultWeldJointDef();
  b2PrismaticJointDef slider = b2DefaultPrismaticJointDef();
  hinge.base.bodyIdA = left, hinge.base.bodyIdB = right;
  hinge.base.localFrameA.p.x = 0.5f, hinge.base.localFrameB.p.x = -0.5f;
  weld.base = slider.base = hinge.base;
  slider.enableLimit = true, slider.upperTranslation = 0.2f;
  if (kind == 0)
    b2CreateRevoluteJoint(world, &hinge);
  else if (kind == 1)
    b2CreateWeldJoint(world, &weld);
  else
    b2CreatePrismaticJoint(world, &slider);
}

// A chain swings into a heap that falls on the ground, and rays measure the heap's height.
int main(void) {
  b2WorldDef definition = b2DefaultWorldDef();
  world = b2CreateWorld(&definition);
  b2BodyDef fixed = b2DefaultBodyDef();
  b2ShapeDef shape = b2DefaultShapeDef();
  b2Polygon ground = b2MakeBox(60, 1);
  b2CreatePolygonShape(b2CreateBody(world, &fixed), &shape, &ground);
  for (int index = 0; index < ROWS * ROWS; index++)
    add_body(index % 4 % 3, index % ROWS * 1.1f + index / ROWS * 0.1f, 2 + index / ROWS);
  fixed.position = (b2Vec2){8, 22};
  b2BodyId last = b2CreateBody(world, &fixed);
  for (int index = 0; index < LINKS; index++) {
    b2BodyId link = add_body(1, 9 + index, 22);
    join(index % 4 % 3, last, link);
    last = link;
  }

  float heights = 0;
  for (int step = 1; step <= STEPS; step++) {
    b2World_Step(world, 1.0f / 60, 4);
    for (int x = 0; x < 10; x++)
      heights += b2World_CastRayClosest(world, (b2Vec2){x, 20}, (b2Vec2){1, -20}, b2DefaultQueryFilter()).point.y;
    if (step % (STEPS / 4))
      continue;
    uint32_t hash = B2_HASH_INIT;
    for (int index = 0; index < count; index++) {
      b2Transform place = b2Body_GetTransform(bodies[index]);
      hash = b2Hash(hash, (const uint8_t *)&place, sizeof place);
    }
    printf("%d %d %.3f %08x\n", step, b2World_GetCounters(world).contactCount, heights, hash);
  }
  b2DestroyWorld(world);
}
